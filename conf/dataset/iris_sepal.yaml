source: iris_sepal
