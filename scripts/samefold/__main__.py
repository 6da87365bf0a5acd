from samefold.commands.cli import main

main()
