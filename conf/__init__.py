"""The Hydra configs, installed as `svmbench.conf`."""
