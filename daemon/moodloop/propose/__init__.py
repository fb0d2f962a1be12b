"""Repeated matches become proposals, in one direction.

`sources` read the `inputs` and yield drafts. `overlaps` keeps one draft for each idea. `filing` compares those with
the `existing` rules, and asks the queue (`store.proposals`) to add, update and withdraw proposals.
"""
