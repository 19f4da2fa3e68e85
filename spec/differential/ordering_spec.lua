require "spec.differential.suite" "ordering"
