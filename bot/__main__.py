"""`python -m s2v_bot`, which is the same as the `s2v` command."""

from s2v_bot.cli import main

main()
