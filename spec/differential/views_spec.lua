require "spec.differential.suite" "views"
