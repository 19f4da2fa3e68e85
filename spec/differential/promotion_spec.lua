require "spec.differential.suite" "promotion"
