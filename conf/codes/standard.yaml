enabled: true
language: ${language}

# Not Enough Data: under either number of words
least_words: 3
least_share_of_median: 0.04
brief_words: 10 # where the median is this or less, one word is an answer

most_repeated: 0.45 # Duplicate Text: the share that repeats an earlier run
repeated_run: 10 # of this many tokens
most_copied: 0.9 # Prompt Copy Match: the share that lies in runs of five words from the passage

# Non Specific
least_on_topic: 0.2 # key words, as a share of what is usual for the response's length
most_misfit: 3 # all its words must also suit the cohort this many standard deviations less than is usual
one_topic: 0.35 # past this spread in the log of key words, the cohort has several topics, and that bar rises
off_topic_spreads: 7 # instead, for one of at most refusal_words: its key words lie this many spreads below the usual
least_known_words: 0.45 # the share of its words that are everyday ones, or widely used in the cohort
least_word_order: 0.2 # real writing is above 1, and random order below 0
refusal_words: 40 # a longer response is never taken for a refusal
