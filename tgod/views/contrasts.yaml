# The same thing said weakly and well, written by a language model for tgod. No student wrote any of it.
- weak: I think school uniforms is good. They is good because every body look the same. It is good for kids and it is
    good for parents to. Thats why I think we should have them.
  strong: Uniforms remove a daily source of comparison. When nobody can tell whose family is wealthy from the label on
    a jacket, students are more likely to be judged by what they say and do.
- weak: My town have a park. The park is big and it have alot of trees. I go there with my freind and we play and it is
    fun and then we go home and eat.
  strong: At the edge of our town lies a park whose oaks are older than the streets around it. My friend and I spend long
    afternoons there, returning home only when hunger finally defeats us.
- weak: People needs to recycle for help the planet because if we no recycle is bad for the animals and the peoples. In
    my country not many person do this things.
  strong: Recycling alone will not rescue the planet, yet it protects wildlife and teaches a habit of responsibility.
    In my country, unfortunately, few households have adopted the practice.
- weak: The story is about a boy. He was sad because his dog was gone. Then he found the dog and he was happy. It says
    that in the story. So that is why the auther wrote it.
  strong: The author uses the missing dog to reveal how lonely the boy has become. His relief in the final scene, when
    he "forgets to breathe," suggests that he has recovered far more than a pet.
- weak: I am agree with this opinion, because the students is more better when they working in group, they can to learn
    of the others and finish more fast the homeworks.
  strong: I agree with this view, since students often achieve more when they work in groups. They learn from one another,
    and they tend to finish their assignments sooner as well.
- weak: cars are bad they make smoke and stuff and it goes in the air and thats not good so people should walk more or
    ride a bike or something like that
  strong: Because exhaust fumes contribute to both asthma and climate change, cities should make walking and cycling safer.
    Where protected lanes have been built, traffic has fallen noticeably.
- weak: Last year I go to visit my grandmother. She live very far. We taked the train and was very long the trip. When
    we arrive she make food and I am very happy for see her.
  strong: Last year I visited my grandmother, who lives a full day's journey away by train. By the time we arrived, she
    had prepared a feast, and I was overjoyed to see her again.
- weak: One reason is its fun. Another reason is you can make friends. My last reason is its good for you. Those are my
    three reasons why you should do sports. I hope you liked my essay.
  strong: 'Beyond the obvious benefits to health, sport offers something that classrooms rarely can: the experience of
    failing in public and trying again. That resilience lasts long after the season ends.'
- weak: The artical talks about bees and how they are dieing. Bees are inportant. It says there are less bees now. This
    is bad becuase we need bees for things.
  strong: According to the article, bee populations have declined sharply over two decades. This matters because a third
    of our crops depend on pollination; consequently, food prices could rise.
- weak: Some persons think that money is the most important thing in the life but for me no, because the family is more
    important that the money and you can not buy a family with the money.
  strong: Some people regard money as the measure of a successful life. I disagree, however, because the things that sustain
    us in difficult times, above all our families, cannot be bought.
- weak: We should not have homework. Homework is boring and nobody likes it. I dont like it. My brother dont like it either.
    We already do work at school so why do we got to do more.
  strong: Although some practice at home is useful, several hours of it each night is counterproductive. Exhausted students
    retain little, and those with jobs or younger siblings fall further behind.
- weak: Dear sir, I write you for ask informations about the job. I have 19 years and I am interesting in work with childrens.
    Please you can say me how much is the pay. I wait your answer.
  strong: Dear Sir or Madam, I am writing to enquire about the position that you advertised. I am nineteen and have experience
    of working with children. I would be grateful for details of the salary.
- weak: It was dark and I was scared. I herd a noise. I went to look and it was just the cat. Then I went back to bed.
    The next day I told my mom and she laughed. The end.
  strong: A floorboard creaked somewhere below me. Gripping the flashlight, I crept down the stairs, my heart hammering,
    only to find the cat staring back with an expression of perfect innocence.
- weak: Phones can help you and they can also not help you. Like if you need to look something up you can. But some kids
    just play games on it. So yeah it could be good or bad I guess.
  strong: Phones are neither a blessing nor a curse in themselves; their value depends on how they are used. A device
    that makes research effortless can, without clear limits, just as easily destroy concentration.
- weak: When someone do a mistake they can learning of it and not do again the same, for example me I fail one exam and
    after I study more hard and I passed, for that is good the mistakes.
  strong: When people make mistakes, they have a chance to learn from them. For example, after I failed an exam, I changed
    the way I studied and passed it comfortably the following term.
- weak: The experiment was good. We put the plant in the sun and the other one not. The one in the sun got big. The other
    one didnt. So sun is good for plants and they need it.
  strong: The plant kept in sunlight grew nearly twice as tall as the one left in darkness. Since all other conditions
    were identical, this result supports the hypothesis that light is essential for growth.
