from synmt.cli.main import main

main()
