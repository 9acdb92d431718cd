source: breast_cancer
