source: iris
