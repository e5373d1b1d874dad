from mhmodels.cli.main import main

main()
