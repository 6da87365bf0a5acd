from samefold.cli import main

main()
