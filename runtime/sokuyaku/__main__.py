from sokuyaku.cli import main

main(prog_name="sokuyaku")
