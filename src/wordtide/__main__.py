from wordtide.cli.main import main

main()
