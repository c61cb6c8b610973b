from botplan.cli.main import main

main(prog_name="botplan")
