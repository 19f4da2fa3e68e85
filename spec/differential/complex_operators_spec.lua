require "spec.differential.suite" "complex_operators"
