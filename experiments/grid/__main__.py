from experiments.cli.grid import app

if __name__ == "__main__":
    app(prog_name="python -m experiments.grid")
