from rescorer.cli.main import main

main()
