from moodloop.cli import main

main()
