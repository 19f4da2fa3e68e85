require "spec.differential.suite" "real_operators"
