"""`costcast web`: the snapshot for colleagues who have only a browser and Excel."""
