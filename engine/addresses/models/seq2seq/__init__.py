"""The decoder, search and training that ``cfm``, ``rnn`` and ``bilstm`` share."""
