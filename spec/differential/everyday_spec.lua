require "spec.differential.suite" "everyday"
