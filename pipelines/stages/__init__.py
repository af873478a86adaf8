"""One module for each DVC stage. The parameters of its `main` select the sections of params.yaml."""
