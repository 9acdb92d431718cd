"""The command line. Hydra and OmegaConf objects go no further than this package."""
