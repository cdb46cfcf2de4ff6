<deft_ere doc_id="ENG_DF_1"><entities>
<entity id="e1" type="PER"><entity_mention id="m1" noun_type="NAM" offset="35" length="4"><mention_text>gull</mention_text></entity_mention></entity>
<entity id="e2" type="GPE"><entity_mention id="m2" noun_type="NAM" offset="50" length="7"><mention_text>Velmora</mention_text></entity_mention></entity>
<entity id="e3" type="ORG"><entity_mention id="m3" noun_type="NAM" offset="42" length="15"><mention_text>Bank of Velmora</mention_text></entity_mention></entity>
<entity id="e4" type="PER"><entity_mention id="m4" noun_type="NAM" offset="64" length="3"><mention_text>Zoë</mention_text></entity_mention></entity>
</entities></deft_ere>
