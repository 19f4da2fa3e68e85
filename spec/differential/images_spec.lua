require "spec.differential.suite" "images"
