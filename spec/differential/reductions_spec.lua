require "spec.differential.suite" "reductions"
