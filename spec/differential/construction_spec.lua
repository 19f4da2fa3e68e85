require "spec.differential.suite" "construction"
