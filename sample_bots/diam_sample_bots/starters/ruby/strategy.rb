# frozen_string_literal: true

# Your bot: a win in one if there is one, else any move.
# Returns one of turn.legal_moves. See turn.rb for what else a turn holds.
def choose(turn)
  win = turn.legal_moves.find { |move| turn.position.play(move).winner == turn.team }
  win || turn.legal_moves.sample(random: turn.random)
end
