"""The refiner that strain weights of format 1 belong to. It lets users go on training and fine-tuning such weights."""
