from moodloop_hook import main

main()
