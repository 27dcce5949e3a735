# Reads one JSON string a line, and prints what Psych loads from it with the settings that GitLab uses.
require "json"
require "yaml"

class Reference
  attr_reader :path

  def init_with(coder)
    @path = coder.type == :seq ? coder.seq : coder.type == :map ? coder.map : nil
  end
end
Psych.add_tag("!reference", Reference)

def plain(value, depth = 0)
  raise Psych::Exception, "endless nesting" if depth > 200

  case value
  when Hash then { mapping: value.map { |key, item| [plain(key, depth + 1), plain(item, depth + 1)] } }
  when Array then value.map { |item| plain(item, depth + 1) }
  when Reference then { reference: plain(value.path, depth + 1) }
  when String, Symbol then value.to_s.scrub
  when nil then nil
  else { value.class.name => value.to_s }
  end
end

$stdout.sync = true
$stdin.set_encoding("UTF-8").each_line do |line|
  answer = begin
    text = JSON.parse(line)
    Psych.parse_stream(text)
    { value: plain(YAML.safe_load(text, permitted_classes: [Symbol, Reference], aliases: true)) }
  rescue StandardError => e
    { error: "#{e.class}: #{e.message}".scrub }
  end
  puts JSON.generate(answer, max_nesting: false)
end
