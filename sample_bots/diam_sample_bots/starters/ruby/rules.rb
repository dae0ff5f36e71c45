# frozen_string_literal: true

# The rules of Diam. A position never changes, and can be a key in a hash. It has no past, so it
# knows nothing of draws by repetition or by the move limit.
#
# Moves are strings: 'O@c' places an orange piece on cell c, and 'c2d' shifts level 2 of cell c,
# with all above it, onto cell d.
class Position
  # The only move of a seat that can neither place nor shift.
  PASS = 'pass'
  # The team that owns each colour.
  TEAMS = { 'O' => 0, 'R' => 0, 'M' => 1, 'B' => 1 }.freeze

  CELLS = %w[a b c d e f g h].freeze
  HEIGHT = 4
  PIECES_PER_COLOUR = 4

  # Both by [players][ply % 4].
  SEATS = { 2 => [0, 1, 0, 1], 3 => [0, 1, 0, 2], 4 => [0, 2, 1, 3] }.freeze
  PLACES = {
    2 => [%w[O R], %w[B M], %w[O R], %w[B M]],
    3 => [%w[O R], %w[M], %w[O R], %w[B]],
    4 => [%w[O], %w[M], %w[R], %w[B]]
  }.freeze

  # Every move is spelt once, here, in sorted order, rather than at each node of a search.
  # PLACINGS is by colour, and SHIFTS by [cell][pieces left behind].
  Placing = Struct.new(:name, :colour, :target)
  Shift = Struct.new(:name, :source, :below, :target)
  PLACINGS = TEAMS.keys.to_h do |colour|
    [colour, CELLS.map.with_index { |to, target| Placing.new(-"#{colour}@#{to}", colour, target) }]
  end
  SHIFTS = CELLS.map.with_index do |from, source|
    neighbours = [(source - 1) % 8, (source + 1) % 8].sort
    Array.new(HEIGHT) do |below|
      neighbours.map { |target| Shift.new(-"#{from}#{below + 1}#{CELLS[target]}", source, below, target) }
    end
  end
  MOVES = [PLACINGS.values, SHIFTS].flatten.to_h { |move| [move.name, move] }
  private_constant :SEATS, :PLACES, :Placing, :Shift, :PLACINGS, :SHIFTS, :MOVES

  # The stacks of cells a to h, each a string, bottom first. Cell i faces cell i + 4.
  attr_reader :board
  # 2, 3 or 4.
  attr_reader :players
  # How many moves have been played.
  attr_reader :ply
  # The team that owns the highest diam, or nil.
  attr_reader :winner

  # Reads the board, the players and the ply, as in 'OM/-/R/-/-/-/B/- 2 4'.
  def self.parse(text)
    board, players, ply = text.split
    new(board.delete('-').split('/', -1), Integer(players), Integer(ply))
  end

  # Freezes the board that it is given, since later positions share its stacks.
  def initialize(board, players, ply)
    @board = board.each(&:freeze).freeze
    @players = players
    @ply = ply
    @winner = find_winner
  end

  # The seat to move.
  def seat
    SEATS[players][ply % 4]
  end

  # The team to move.
  def team
    ply % 2
  end

  # How many pieces of a colour are still to be placed.
  def reserve(colour)
    @pieces ||= board.join
    PIECES_PER_COLOUR - @pieces.count(colour)
  end

  # Sorted: none once a team has won, and only 'pass' for a seat that is stuck.
  def legal_moves
    return [] if winner

    moves = (placings + shifts).map!(&:name)
    moves.empty? ? [PASS] : moves
  end

  # The position after a move. Raises ArgumentError if the move is illegal.
  def play(name)
    move = MOVES[name]
    unless move ? legal?(move) : legal_moves.include?(name)
      raise ArgumentError, "#{name.inspect} is illegal in #{self}. Legal moves: #{legal_moves}"
    end

    Position.new(move ? board_after(move) : board, players, ply + 1)
  end

  # The text that Position.parse reads.
  def to_s
    "#{board.map { |stack| stack.empty? ? '-' : stack }.join('/')} #{players} #{ply}"
  end
  alias inspect to_s

  def ==(other)
    other.is_a?(Position) && board == other.board && players == other.players && ply == other.ply
  end
  alias eql? ==

  def hash
    [board, players, ply].hash
  end

  private

  def colours
    PLACES[players][ply % 4]
  end

  def placings
    colours.flat_map { |colour| reserve(colour).positive? ? PLACINGS[colour] : [] }.select { |move| room?(move, 1) }
  end

  def shifts
    SHIFTS.zip(board).flat_map { |levels, stack| levels.take(stack.size).flatten }.select { |move| can_shift?(move) }
  end

  def legal?(move)
    return false if winner
    return can_shift?(move) if move.is_a?(Shift)

    colours.include?(move.colour) && reserve(move.colour).positive? && room?(move, 1)
  end

  def can_shift?(move)
    stack = board[move.source]
    TEAMS[stack[move.below]] == team && room?(move, stack.size - move.below)
  end

  def room?(move, pieces)
    board[move.target].size + pieces <= HEIGHT
  end

  def board_after(move)
    after = board.dup
    after[move.target] += move.is_a?(Placing) ? move.colour : lift(after, move)
    after
  end

  def lift(stacks, shift)
    stack = stacks[shift.source]
    stacks[shift.source] = stack[0, shift.below]
    stack[shift.below, HEIGHT]
  end

  # From the top down. A pair on the bottom level is no diam.
  def find_winner
    (HEIGHT - 1).downto(1) do |index|
      4.times do |cell|
        byte = @board[cell].getbyte(index)
        return TEAMS[byte.chr] if byte && byte == @board[cell + 4].getbyte(index)
      end
    end
    nil
  end
end
