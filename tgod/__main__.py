from tgod.cli import main

main()
