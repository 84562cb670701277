from ask.cli import main

main()
