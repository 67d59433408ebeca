from fewform.cli import main

main(prog_name="fewform")
