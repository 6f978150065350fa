from fairexplain.cli import main

main()
