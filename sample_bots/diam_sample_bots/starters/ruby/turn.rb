# frozen_string_literal: true

require_relative 'rules'

# One request for a move.
class Turn
  # The board, with the rules for looking ahead.
  attr_reader :position
  # Seeded by the arena for each game, so that your games repeat.
  attr_reader :random
  # A hash that is yours to fill. It lasts for one game.
  attr_reader :memory
  # Set it to keep a text with this move in the replay.
  attr_accessor :info

  def initialize(request, random, memory)
    @received_ms = now_ms
    @request = request
    @position = Position.new(*request.values_at(:board, :players, :ply))
    @random = random
    @memory = memory
  end

  # Sorted, and never empty.
  def legal_moves
    @request[:legal_moves]
  end

  # Every move from the empty board.
  def history
    @request[:history]
  end

  # Your seat, from 0.
  def seat
    @request[:seat]
  end

  # Your team: 0 owns O and R, and 1 owns M and B.
  def team
    @request[:team]
  end

  # The game is drawn when this many moves have been played.
  def max_plies
    @request[:max_plies]
  end

  # The most that this move may take.
  def time_ms
    @request[:time_ms]
  end

  # What is left on the game clock, or nil if there is none.
  def clock_ms
    @request[:clock_ms]
  end

  # What the game clock gains after each move, or nil if there is none.
  def increment_ms
    @request[:increment_ms]
  end

  # Milliseconds until this move is late. Keep some in hand for the reply to travel.
  def time_left_ms
    time_ms - (now_ms - @received_ms)
  end

  private

  def now_ms
    Process.clock_gettime(Process::CLOCK_MONOTONIC, :float_millisecond)
  end
end
