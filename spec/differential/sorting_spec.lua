require "spec.differential.suite" "sorting"
