require "spec.differential.suite" "copies"
