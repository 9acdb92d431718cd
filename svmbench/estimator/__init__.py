"""`SVC`: multiclass training and prediction over any binary dual solver."""
