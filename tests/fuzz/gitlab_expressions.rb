# Answers each [expression, variables] with [valid, holds], by the code in the GitLab checkout that is its argument.
# Stand-ins take the place of Rails and RE2.
require "json"
require "strscan"

class Object
  def blank? = respond_to?(:empty?) ? (is_a?(String) ? strip.empty? : empty?) : !self
  def present? = !blank?
end

class String
  def demodulize = split("::").last
end

class Hash
  def with_indifferent_access = self
end

module ActiveSupport
  HashWithIndifferentAccess = Hash
end

module Gitlab
  module Utils
    module StrongMemoize
      def strong_memoize(name) = (@memory ||= {}).fetch(name) { @memory[name] = yield }
    end
  end

  class UntrustedRegexp
    def initialize(pattern) = @pattern = pattern
    def scan(text) = @pattern.match?(text) ? [text] : []
  end

  module Ci
    module Pipeline
      module Expression
        ExpressionError = Class.new(StandardError)
        FOLDER = File.join(ARGV.shift, "lib/gitlab/ci/pipeline/expression")
        module Lexeme; end
        { self => FOLDER, Lexeme => "#{FOLDER}/lexeme" }.each do |scope, folder|
          Dir["#{folder}/*.rb"].each do |file|
            scope.autoload(File.basename(file, ".rb").split("_").map(&:capitalize).join, file)
          end
        end

        class Lexeme::Pattern::RegularExpression
          def initialize(text) = @parts = text.match(%r{\A/(.*)/([ismU]*)\z}m)
          def valid? = @parts && expression
          def expression
            UntrustedRegexp.new(Regexp.new(@parts[1], @parts[2].include?("i")))
          rescue RegexpError
            nil
          end
        end
      end
    end
  end
end

$stdout.sync = true
$VERBOSE = nil
$stdin.each_line do |line|
  code, variables = JSON.parse(line)
  statement = Gitlab::Ci::Pipeline::Expression::Statement
  puts JSON.generate([statement.new(code).valid?, statement.new(code, variables).truthful?])
rescue NoMethodError => e
  raise unless e.name == :scan || e.name == :gsub # GitLab itself fails on `=~ true`

  puts "[null, null]"
end
