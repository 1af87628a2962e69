# The papers' claims and our checks, in the book's words.
#
# The names in the table of `scorecard` are released, so a page's wording stands here, under each
# claim's number and each check's name. `paper` is there wherever a paper's text gives the result.

1:
  claim: With mixed speakers, crisp accuracy is over 80% after 20 tokens of each keyword
  checks:
    Crisp, mean of the speakers:
      measures: Crisp accuracy with mixed speakers, after 20 tokens of each keyword
      paper: over 80%
2:
  claim: With mixed speakers, even the hardest speaker is over 90% after 60 tokens of each keyword
  checks:
    Crisp, lowest speaker:
      measures: Crisp accuracy on the hardest speaker, after 60 tokens of each keyword in mixed training
      paper: over 90%
3:
  claim: With mixed speakers, all the speakers end at about the same accuracy
  checks:
    Final crisp, the two least alike speakers:
      measures: The widest gap between two speakers in final crisp accuracy
    Final fuzzy, the two least alike speakers:
      measures: The widest gap between two speakers in final fuzzy accuracy
4:
  claim: Fuzzy accuracy is lower than crisp accuracy
  checks:
    Crisp less fuzzy where least, mixed:
      measures: The narrowest lead of crisp over fuzzy accuracy during mixed training
    Crisp less fuzzy where least, blocked:
      measures: The narrowest lead of crisp over fuzzy accuracy during blocked training
5:
  claim: With mixed speakers, fuzzy accuracy is about 30% after 20 tokens of each keyword
  checks:
    Fuzzy:
      measures: Fuzzy accuracy with mixed speakers, after 20 tokens of each keyword
      paper: about 30%
6:
  claim: With mixed speakers, fuzzy accuracy ends at about 60%
  checks:
    Final fuzzy:
      measures: Fuzzy accuracy with mixed speakers, at the end of training
      paper: about 60%
7:
  claim: Fuzzy accuracy keeps rising after crisp accuracy has levelled off
  checks:
    Rise of fuzzy in the second half, mixed:
      measures: The rise in fuzzy accuracy over the second half of mixed training
    Rise of crisp in the second half, mixed:
      measures: The change in crisp accuracy over the second half of mixed training
    Rise of fuzzy in the second half, blocked:
      measures: The rise in fuzzy accuracy over the second half of a speaker's turn
    Rise of crisp in the second half, blocked:
      measures: The change in crisp accuracy over the second half of a speaker's turn
8:
  claim: By the end of a speaker's turn, crisp accuracy on that speaker is at least 98%
  caveats: ["This counts, but is weak evidence: we aimed for it when we set up the default learner."]
  checks:
    Crisp at the block's end, lowest speaker:
      measures: Crisp accuracy on the hardest speaker, as that speaker's turn ends
      paper: 98 to 100%
9:
  claim: The model does better than chance on speakers whose turn has not yet come
  checks:
    Crisp above chance, where lowest:
      measures: The lowest crisp accuracy on an unheard speaker, minus chance
      paper: above 0
10:
  claim: Hearing a second speaker raises accuracy on the unheard last speaker, from 40% to 70%
  checks:
    Gain in crisp:
      measures: The gain in crisp accuracy on the last speaker, in the first half of the second turn
    Crisp before:
      measures: Crisp accuracy on the last speaker, as the first turn ends
      paper: 40%
    Crisp after:
      measures: Crisp accuracy on the last speaker, half-way through the second turn
      paper: 70%
11:
  claim: On an unheard speaker, fuzzy accuracy gains less than crisp accuracy, only about 10 points
  checks:
    Crisp gain less fuzzy gain:
      measures: The crisp gain on the last speaker minus the fuzzy gain, in the first half of the second turn
    Gain in fuzzy:
      measures: The gain in fuzzy accuracy on the last speaker, in the first half of the second turn
      paper: about 10 points
    Crisp gain less fuzzy gain, in log-odds:
      measures: The crisp gain minus the fuzzy gain, in log-odds
12:
  claim: Accuracy on the first speaker falls once that speaker's turn is over
  checks:
    Final crisp:
      measures: Crisp accuracy on the first speaker, at the end of blocked training
      paper: 72%
    Loss since the first block:
      measures: The loss of crisp accuracy on the first speaker, from the end of the first turn to the end of training
      paper: 28 points, from 100%
    Final crisp with no forgetting:
      measures: Final crisp accuracy on the first speaker, if the learner forgets nothing
13:
  claim: The average over speakers is higher after each turn than after the turn before
  checks:
    Smallest rise of the average over a block:
      measures: Average crisp accuracy should end each turn higher than it began. This is the smallest of those gains
14:
  claim: Averaged over the speakers, mixed training stays ahead of blocked training
  checks:
    Mixed less blocked, where least:
      measures: The narrowest lead of mixed over blocked training, in crisp accuracy
    Mixed less blocked, over all checkpoints:
      measures: The average lead of mixed over blocked training, in crisp accuracy
15:
  claim: For the speaker whose turn it is, blocked training beats mixed training
  checks:
    Blocked less mixed, over block ends:
      measures: Crisp accuracy on a speaker as their turn ends, minus accuracy on them at the same point of a mixed run
16:
  claim: Outside a speaker's turn, keywords range from chance to 100%. During the turn they differ less
  checks:
    Best less worst keyword, out of training, beyond luck:
      measures: The gap between the best and the worst keyword outside their speaker's turn, beyond luck
    How much training narrows that gap, beyond luck:
      measures: How much narrower that gap is at the end of their speaker's turn, beyond luck
    Worst keyword:
      measures: Crisp accuracy on a speaker's worst keyword, outside that speaker's turn
      paper: chance
    Best keyword:
      measures: Crisp accuracy on a speaker's best keyword, outside that speaker's turn
      paper: 100%
17:
  claim: Keywords differ more in crisp accuracy than in fuzzy accuracy
  checks:
    Crisp range less fuzzy range, beyond luck:
      measures: How much wider the gap from best to worst keyword is in crisp than in fuzzy accuracy, beyond luck
    Crisp range less fuzzy range, in log-odds:
      measures: How much wider that gap is in log-odds
18:
  claim: The best and the worst keyword change with the speaker and with the condition
  checks:
    How much the best-to-worst gap shrinks if another speaker picks them, beyond luck:
      measures: How much closer the best and the worst keyword are if we choose them on another speaker, beyond luck
    How much the best-to-worst gap shrinks if another condition picks them, beyond luck:
      measures: How much closer the best and the worst keyword are if we choose them in the other condition, beyond luck
19:
  claim: An absolute threshold below chance changes nothing
  checks:
    Responses made undecided by 0.1:
      measures: The responses that an absolute threshold of 0.1 makes undecided
      paper: none
20:
  claim: An absolute threshold of 0.2 turns errors into undecided responses, and costs no accuracy
  checks:
    Accuracy lost:
      measures: The accuracy that an absolute threshold of 0.2 takes away, averaged over all of blocked training
      paper: none
    Errors made undecided:
      measures: The errors that an absolute threshold of 0.2 turns into undecided responses
21:
  claim: A relative threshold of only 0.1 lowers accuracy
  checks:
    Accuracy lost:
      measures: The accuracy that a relative threshold of 0.1 takes away, averaged over all of blocked training
      paper: some
22:
  claim: A higher relative threshold leaves no errors, for any speaker
  checks:
    Incorrect at 0.2, highest speaker:
      measures: The errors left on the worst speaker, with a relative threshold of 0.2
      paper: none
23:
  claim: With an absolute threshold of 0.4, the first speaker reaches 100%, but only as the turn ends
  checks:
    At 0.4, at the block's end:
      measures: Accuracy on the first speaker as the first turn ends, with an absolute threshold of 0.4
      paper: 100%
    At 0.4, rise in the block's second half:
      measures: The rise on the first speaker over the second half of the first turn, with an absolute threshold of 0.4
    At 0.4, highest in its first half:
      measures: The highest accuracy on the first speaker in the first half of the first turn, with an absolute threshold of 0.4
      paper: under 100%
    At 0.5, highest ever:
      measures: The highest accuracy on the first speaker at any time, with an absolute threshold of 0.5
      paper: under 100%
24:
  claim: With an absolute threshold of 0.5, accuracy on the first speaker ends at 18%
  checks:
    Final accuracy:
      measures: Accuracy on the first speaker at the end of training, with an absolute threshold of 0.5
      paper: 18%
25:
  claim: Training on other speakers raises accuracy on an unheard one. A threshold reduces that gain, and a threshold above 0.2 removes it
  checks:
    Gain removed by thresholds of 0.3 to 0.5:
      measures: The part of the last speaker's gain from the second and third turns that absolute thresholds of 0.3 to 0.5 remove
    Gain left:
      measures: How much hearing the other speakers still helps with the last one, averaged over absolute thresholds of 0.3 to 0.5
      paper: none
    At 0.5, highest while unheard:
      measures: The highest accuracy on the last speaker while still unheard, with an absolute threshold of 0.5
      paper: chance at most
26:
  claim: A relative threshold costs more accuracy than an absolute threshold of the same size
  checks:
    Extra cost where least, from 0.2 to 0.5:
      measures: The smallest extra cost of a relative threshold, over sizes from 0.2 to 0.5
27:
  claim: A threshold costs the least accuracy on the speaker whose turn it is
  checks:
    Extra cost of 0.4 and 0.5 to unheard speakers:
      measures: The accuracy that absolute thresholds of 0.4 and 0.5 take from unheard speakers, minus what they take from the current speaker
    Extra cost of 0.4 and 0.5 to past speakers:
      measures: The accuracy that absolute thresholds of 0.4 and 0.5 take from earlier speakers, minus what they take from the current speaker
28:
  claim: With no threshold, accuracy passes 95% early in a turn. With a threshold, it rises for the whole turn
  checks:
    At 0.4 and 0.5, rise in the block's second half:
      measures: The rise over the second half of a turn, with absolute thresholds of 0.4 and 0.5
    At 0.4 and 0.5, rise from a sixth to half of it:
      measures: The rise between a sixth and a half of the way through a turn, with absolute thresholds of 0.4 and 0.5
    With no threshold, a sixth of the way in:
      measures: Crisp accuracy a sixth of the way through a speaker's turn, averaged over the first and the last speaker
      paper: over 95%
29:
  claim: Accuracy on a speaker stays high through the next speaker's turn
  checks:
    Crisp one block later, lowest speaker:
      measures: The lowest crisp accuracy on a speaker, one turn after that speaker's own
30:
  claim: Some unheard speakers are easier than others
  checks:
    Best less worst unheard speaker, after the first block:
      measures: The gap in crisp accuracy between the easiest and the hardest unheard speaker, as the first turn ends
31:
  claim: A speaker's worst keyword is forgotten sooner than the best, and gains nothing from other speakers
  checks:
    "First speaker: how much more of its loss comes early for the worst keyword than for the best, beyond luck":
      measures: How much more abruptly the first speaker's worst keyword falls than the best, beyond luck
    "Last speaker, while unheard: how much more the best keyword gains than the worst, beyond luck":
      measures: How much more the last speaker's best keyword gains than the worst while still unheard, beyond luck
    "Last speaker, while unheard: the worst keyword's gain":
      measures: The gain of the last speaker's worst keyword while still unheard
32:
  claim: Keywords differ with mixed speakers too
  checks:
    Best less worst keyword, fuzzy, beyond luck:
      measures: The gap in fuzzy accuracy between the best and the worst keyword, beyond luck
    Best less worst keyword, crisp, beyond luck:
      measures: The gap in crisp accuracy between the best and the worst keyword, beyond luck
