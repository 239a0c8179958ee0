from s2v_bot.cli import main

main()
