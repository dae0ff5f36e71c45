# frozen_string_literal: true

# For each position on stdin, prints its winner and where each legal move leads.

require File.expand_path(ARGV.fetch(0))

$stdin.each_line do |line|
  position = Position.parse(line)
  results = position.legal_moves.map do |move|
    after = position.play(move)
    "#{move}=#{after.to_s.split.first}:#{after.winner || '-'}"
  end
  puts [position.winner || '-', *results].join(' ')
end
