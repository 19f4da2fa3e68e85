require "spec.differential.suite" "sparse_matrices"
