from twfgen.cli import run

run()
