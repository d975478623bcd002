"""A rank of the torch backend: worker.py ADDRESS, --version, or a reproducer's SCRIPT.py. collcheck starts it."""

import sys

sys.dont_write_bytecode = True

if __name__ == "__main__":
    from collcheck_torch.start import main

    main(sys.argv[1])
