require "spec.differential.suite" "integer_operators"
