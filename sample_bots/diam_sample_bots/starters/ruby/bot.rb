# frozen_string_literal: true

# Talks to the arena, in protocol 1 as JSON lines. Your own code goes in strategy.rb.

# Left alone, Ruby lets garbage pile up past the arena's memory limit. It reads these only as it starts.
COLLECT_SOONER = {
  'RUBY_GC_MALLOC_LIMIT_MAX' => (16 << 20).to_s,
  'RUBY_GC_OLDMALLOC_LIMIT_MAX' => (32 << 20).to_s,
  'RUBY_GC_HEAP_OLDOBJECT_LIMIT_FACTOR' => '1.2'
}.freeze
if ENV.key?('DIAM_MEMORY_MB') && !ENV.key?('RUBY_GC_MALLOC_LIMIT_MAX') && !Gem.win_platform?
  exec(COLLECT_SOONER, RbConfig.ruby, __FILE__, *ARGV)
end

require 'json'
require_relative 'turn'

# The conversation with the arena. Ruby itself resumes a read that SIGSTOP and SIGCONT interrupt.
class ArenaClient
  PROTOCOL = 1
  MAX_INFO_BYTES = 1000
  BY_HAND = <<~TEXT
    This is a Diam bot: the arena starts it and asks it for moves. In its folder, try:

      diam-arena check .
      diam-arena league . greedy
  TEXT

  # Takes stdin and stdout for itself, so that a strategy's `puts` goes to the log,
  # and its `gets` cannot swallow a request.
  def initialize
    @input = $stdin.dup.set_encoding(Encoding::UTF_8)
    @output = $stdout.dup.binmode
    $stdin.reopen(File::NULL)
    $stdout.reopen($stderr)
    @output.sync = $stdout.sync = true
    new_game(0)
  end

  # Plays until the arena says quit. The block turns a Turn into a move.
  def run(token, &strategy)
    say(type: 'hello', protocol: PROTOCOL, token: token)
    @input.each_line do |line|
      request = JSON.parse(line, symbolize_names: true)
      detail = request[:detail] if %w[end quit].include?(request[:type])
      warn "The arena says: #{detail}" if detail
      exit(detail.nil?) if request[:type] == 'quit'

      say(reply_to(request, strategy).merge(id: request[:id]))
    end
  end

  private

  def say(message)
    @output.write("#{JSON.generate(message)}\n")
  end

  def new_game(seed)
    srand(seed) # A plain `rand` or `shuffle` then repeats too.
    @random = Random.new(seed)
    @memory = {}
  end

  def reply_to(request, strategy)
    new_game(request[:seed]) if request[:type] == 'start'
    return { type: 'ok' } unless request[:type] == 'turn'

    turn = Turn.new(request, @random, @memory)
    move = strategy.call(turn)
    abort "choose returned #{move.inspect}, not one of turn.legal_moves" unless move.is_a?(String)
    move == 'resign' ? { type: 'resign' } : { type: 'move', move: move, info: info_text(turn.info) }
  end

  # Any value as short, valid UTF-8, so that no `info` can lose a game.
  def info_text(info)
    info.to_s.byteslice(0, MAX_INFO_BYTES).force_encoding(Encoding::UTF_8).scrub('') unless info.nil?
  end
end

token = ENV.fetch('DIAM_TOKEN') { abort ArenaClient::BY_HAND }
client = ArenaClient.new
# Loaded only now, so that whatever it prints while loading goes to the log as well.
require_relative 'strategy'
client.run(token) { |turn| choose(turn) }
