"""What every stage needs: the state folder, settings, errors, and safe handling of files and text."""
